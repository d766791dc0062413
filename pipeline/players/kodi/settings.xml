<?xml version="1.0" encoding="UTF-8"?>
<settings>
  <category label="General">
    <setting id="results" type="folder" label="Folder of results (the --out of batch)" default=""/>
    <setting id="on_pause" type="bool" label="Show at a pause" default="true"/>
    <setting id="keys" type="bool" label="Show on the w key and the blue button" default="true"/>
  </category>
</settings>
