<?xml version="1.0" encoding="UTF-8"?>
<!-- It lies between the title and the seek bar. A row is "selected" if its name is missing or doubtful. -->
{% macro tint(colour, width, height, left=0, top=0, visible="true") -%}
<control type="image">
  <left>{{ left }}</left><top>{{ top }}</top><width>{{ width }}</width><height>{{ height }}</height>
  <texture colordiffuse="{{ colour }}">scene-actors-white.png</texture>
  <visible>{{ visible }}</visible>
</control>
{%- endmacro %}
{% set dark, away, focus, soft = "D8101010", "E8383838", "FF1F6FA8", "FFD0D0D0" %}
<window type="dialog">
  <defaultcontrol always="true">10</defaultcontrol>
  <controls>
    <control type="group">
      <left>24</left><top>120</top>
      <animation effect="slide" end="1292,0" time="0"
        condition="String.IsEqual(Window.Property(side),right)">Conditional</animation>
      {{ tint(dark, 580, 104) }}
      <control type="button" id="10">
        <width>580</width><height>56</height><textoffsetx>16</textoffsetx><aligny>center</aligny>
        <font>font10</font><textcolor>{{ soft }}</textcolor><focusedcolor>FFFFFFFF</focusedcolor>
        <label>$INFO[Window.Property(keys)]</label>
        <texturefocus colordiffuse="{{ focus }}">scene-actors-white.png</texturefocus><texturenofocus/>
        <onup>20</onup><ondown>20</ondown>
      </control>
      <control type="label">
        <left>16</left><top>62</top><width>548</width><height>38</height>
        <font>font10</font><textcolor>FFFFFFFF</textcolor>
        <label>$INFO[Window.Property(heading)]</label>
      </control>
      <control type="label">
        <left>16</left><top>62</top><width>548</width><height>38</height><align>right</align>
        <font>font10</font><textcolor>{{ soft }}</textcolor>
        <label>more below</label><visible>Container(20).HasNext</visible>
      </control>
      <control type="list" id="20">
        <top>104</top><width>580</width><height>644</height>
        <onup>10</onup><ondown>10</ondown>
        {% for layout in ("itemlayout", "focusedlayout") %}
        <{{ layout }} width="580" height="92">
          {{ tint(dark, 580, 92, visible="String.IsEmpty(ListItem.Property(away))") }}
          {{ tint(away, 580, 92, visible="!String.IsEmpty(ListItem.Property(away))") }}
          {% if layout == "focusedlayout" %}{{ tint(focus, 580, 92, visible="Control.HasFocus(20)") }}{% endif %}
          {{ tint("FF484848", 80, 80, 16, 6) }}
          <control type="label">
            <left>16</left><top>6</top><width>80</width><height>80</height>
            <font>font13</font><align>center</align><aligny>center</aligny>
            <textcolor>{{ soft }}</textcolor><selectedcolor>{{ soft }}</selectedcolor>
            <label>?</label>
          </control>
          <control type="image">
            <left>16</left><top>6</top><width>80</width><height>80</height>
            <texture>$INFO[ListItem.Art(thumb)]</texture>
          </control>
          <control type="label">
            <left>112</left><top>4</top><width>456</width><height>44</height>
            <font>font13</font><textcolor>FFFFFFFF</textcolor><selectedcolor>FFFFB454</selectedcolor>
            <label>$INFO[ListItem.Label]</label>
          </control>
          <control type="label">
            <left>112</left><top>48</top><width>456</width><height>36</height>
            <font>font10</font><textcolor>{{ soft }}</textcolor><selectedcolor>{{ soft }}</selectedcolor>
            <label>$INFO[ListItem.Label2]</label>
          </control>
        </{{ layout }}>
        {% endfor %}
      </control>
    </control>
  </controls>
</window>
