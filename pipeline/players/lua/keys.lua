-- Show and hide the panel, and jump.

-- When their face first shows in their next scene, or the one before. Failing that, in another shot of this one.
local function entrance(place, step)
    local shots, now, index = film.guide.shots, shot_at(now_s())
    local nearest_s, scene, start_s
    for other = index + step, step > 0 and #shots or 1, step do
        local shot = shots[other]
        if scene and (step > 0 or shot.scene ~= scene) then break end
        for _, face in ipairs(shot.faces) do
            local first = face.person == place and face.spans[1]
            if first and shot.scene == now.scene then
                nearest_s = nearest_s or first[1]
            elseif first then
                scene, start_s = shot.scene, first[1]
            end
        end
    end
    return start_s or nearest_s
end

local function jump(place, step)
    if not place then return end
    local start_s = entrance(place, step)
    film.followed, panel.page, panel.notice = place, 0, nil
    if start_s then
        if mp.get_property("file-format") == "mpegts" then -- which has no index, so a seek would overshoot
            mp.set_property_number("file-local-options/hr-seek-demuxer-offset", LONGEST_GOP_S)
        end
        mp.commandv("no-osd", "seek", start_s + clock_origin_s(), "absolute+exact")
    else
        local text = step > 0 and "They are in no later shot" or "They are in no earlier shot"
        panel.notice = { shot = shot_at(now_s()), text = text }
        draw()
    end
end

local panel_keys = {
    TAB = function() panel.page = panel.page + 1; draw() end,
    n = function() jump(film.followed, 1) end,
    N = function() jump(film.followed, -1) end,
}
for slot = 1, ROWS_A_PAGE do
    for prefix, step in pairs({ [""] = 1, ["Ctrl+"] = -1 }) do
        panel_keys[prefix .. slot] = function() jump(panel.rows[slot] and panel.rows[slot].place, step) end
    end
end

local function hide()
    if not panel then return end
    place_faces({})
    panel, overlay.data = nil, ""
    overlay:remove()
    mp.unobserve_property(draw)
    for key in pairs(panel_keys) do mp.remove_key_binding("panel-" .. key) end
end

local function show(is_by_pause)
    local why
    film.guide, why = find_guide()
    if not film.guide then
        mp.msg.verbose(why)
        if not is_by_pause then mp.osd_message(why, 5) end -- a pause in any other film is just a pause
        return
    end
    panel = { side = shot_at(now_s()).clear_side, page = 0, rows = {}, placed = {}, is_by_pause = is_by_pause }
    for key, action in pairs(panel_keys) do
        mp.add_forced_key_binding(key, "panel-" .. key, function() if panel then action() end end)
    end
    mp.observe_property("time-pos", "number", draw)
    mp.observe_property("osd-dimensions", "native", draw)
end

local function toggle()
    if panel then hide() else show(false) end
end

local function follow_pause()
    if not mp.get_property_bool("pause") then
        if panel and panel.is_by_pause then hide() end
    elseif options.on_pause and film.is_loaded and not panel then
        show(true)
    end
end

mp.add_key_binding("a", "scene-actors-toggle", toggle)
mp.observe_property("pause", "bool", follow_pause)
mp.register_event("file-loaded", function()
    film = { is_loaded = true }
    follow_pause()
end)
mp.register_event("end-file", function()
    hide()
    forget_faces()
    film = {}
end)
