<?xml version="1.0" encoding="UTF-8"?>
<addon id="script.scene-actors" name="scene-actors" version="{{ version }}" provider-name="The scene-actors contributors">
  <requires>
    <import addon="xbmc.python" version="3.0.1"/>
  </requires>
  <extension point="xbmc.python.script" library="toggle.py"/>
  <extension point="xbmc.service" library="service.py"/>
  <extension point="xbmc.addon.metadata">
    <summary lang="en_GB">Who is that? Pause to see.</summary>
    <description lang="en_GB">On a pause, the w key or the blue button, lists the people in this shot and scene, from the results of scene-actors. Choose someone to go to their next scene.</description>
    <platform>all</platform>
    <license>MIT</license>
  </extension>
</addon>
