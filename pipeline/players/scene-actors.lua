-- Who is that? On a pause, or the a key, this lists the people in the shot and in the scene.
-- 1 to 8 go to that person's next scene, and with Ctrl to the one before; n and N do so again for the same person.
--
-- In script-opts/scene-actors.conf:  on_pause=no  results=/one/more/folder/of/results
-- In input.conf, for another key:    F1 script-message scene-actors-toggle

local utils = require "mp.utils"
local options = { on_pause = true, results = "" }
require("mp.options").read_options(options, "scene-actors")

local FOLDERS = { --[[FOLDERS]] }
local FORMAT_VERSION = 1
local SLACK_S = 0.005 -- stored times are rounded to milliseconds
local LONGEST_GOP_S = 12
local SAME_LENGTH_S = 1
local HEIGHT = 720 -- the units of all that is drawn
local MARGIN, WIDTH, PAD, ROW, FACE, HEADING = 14, 330, 10, 58, 52, 24
local ROWS_A_PAGE = 8 -- which ends above the subtitles
local FIRST_OVERLAY = 21 -- ids are shared with other scripts
local WHITE, SOFT, AMBER = "FFFFFF", "C8C8C8", "54B4FF" -- blue, green, red

-- Finding the film's result

local function content_of(path)
    local file = io.open(path, "rb")
    if not file then return nil end
    local content = file:read("*a")
    file:close()
    return content
end

-- As in film_key.py.
local function film_key(path)
    local info = utils.file_info(path)
    local file = info and info.is_file and io.open(path, "rb")
    if not file then return nil end
    local total = 0
    for sample = 0, 7 do
        file:seek("set", math.floor(info.size * sample / 8))
        local bytes = file:read(2048) or ""
        for i = 1, #bytes do total = math.fmod(total * 65599 + bytes:byte(i), 4294967291) end
    end
    file:close()
    return string.format("%.0f-%.0f", info.size, total)
end

local function places_to_look(film, key)
    local places = {}
    local function add(folder)
        local way = content_of(utils.join_path(folder, ".players/" .. key))
        if way then places[#places + 1] = utils.join_path(folder, way) end
        places[#places + 1] = folder
    end
    if options.results ~= "" then add(mp.command_native({ "expand-path", options.results })) end
    for _, folder in ipairs(FOLDERS) do add(folder) end
    add(film:gsub("%.[^./\\]*$", "") .. "-actors")
    add(film .. "-actors")
    return places
end

local film = {} -- all that is known of the file that is playing

-- Matroska's ordered chapters can play another cut than the file's pictures make.
local function is_another_cut(guide)
    return mp.get_property("current-demuxer") == "timeline"
        and math.abs(mp.get_property_number("duration", 0) - guide.duration) > SAME_LENGTH_S
end

-- The guide, or else why there is none. It is read afresh for each showing, so that corrections are seen.
local function find_guide()
    local path = mp.get_property("path")
    if not path then return nil, "Nothing is playing." end
    film.key = film.key or film_key(path)
    if not film.key then return nil, "Only a film that is a file can be looked up." end
    local why = "No result for this film. Run: scene-actors process FILM"
    for _, place in ipairs(places_to_look(path, film.key)) do
        local text = content_of(utils.join_path(place, "player.json"))
        local guide = text and (text == film.text and film.guide or utils.parse_json(text))
        if type(guide) == "table" and guide.key == film.key then
            if guide.format_version == FORMAT_VERSION then
                if is_another_cut(guide) then return nil, "The times do not match. Play it with --no-ordered-chapters." end
                if text ~= film.text then film.text, film.followed = text, nil end
                return guide
            end
            why = "This result needs a newer script. Run: scene-actors player mpv"
        elseif text and type(guide) ~= "table" then
            why = "A result is damaged. Run: scene-actors player mpv --results " .. place
        end
    end
    return nil, why
end

-- Who is on screen

local function clock_origin_s()
    return mp.get_property_bool("rebase-start-time") and 0 or mp.get_property_number("demuxer-start-time", 0)
end

local function now_s()
    return mp.get_property_number("time-pos", 0) - clock_origin_s() + SLACK_S
end

local function shot_at(time_s)
    local shots = film.guide.shots
    local low, high = 1, #shots
    while low < high do
        local middle = math.ceil((low + high) / 2)
        if shots[middle].start <= time_s then low = middle else high = middle - 1 end
    end
    return shots[low], low
end

local function shows_at(face, time_s)
    for _, span in ipairs(face.spans) do
        if span[1] <= time_s and time_s <= span[2] + 2 * SLACK_S then return true end
    end
    return false
end

local function rows_at(time_s)
    local shot, rows, listed = shot_at(time_s), {}, {}
    local function add(face, heading, note)
        local person = film.guide.people[face.person]
        local name = person and person.name
        local detail = person and person.detail or ""
        listed[face.person] = true
        rows[#rows + 1] = {
            heading = heading,
            person = person,
            place = person and face.person,
            name = name and (face.doubtful and "Probably " or "") .. name or "Unidentified",
            is_sure = name ~= nil and not face.doubtful,
            detail = note and (detail ~= "" and note .. " · " .. detail or note) or detail,
        }
    end
    local strays, strays_row = 0, nil -- a crowd takes one row
    for _, face in ipairs(shot.faces) do
        if shows_at(face, time_s) and face.person > 0 then
            add(face, "In this shot")
        elseif shows_at(face, time_s) then
            if not strays_row then add(face, "In this shot") end
            strays, strays_row = strays + 1, strays_row or rows[#rows]
            strays_row.detail = strays > 1 and strays .. " faces" or ""
        end
    end
    for _, face in ipairs(shot.faces) do
        if face.person > 0 and not listed[face.person] then
            add(face, "In this shot", time_s < face.spans[1][1] and "later" or "earlier")
        end
    end
    rows.has_shot = #rows > 0
    for _, face in ipairs(film.guide.scenes[shot.scene]) do
        if not listed[face.person] then add(face, "Elsewhere in this scene") end
    end
    return rows
end

-- Faces. mpv overlays only raw pixels, so another mpv decodes each JPEG.

local DIGITS = {}
for i, letter in ("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"):gmatch("()(.)") do
    DIGITS[letter] = i - 1
end

local function from_base64(text)
    local bytes, held, bits = {}, 0, 0
    for letter in text:gmatch("[^=]") do
        held, bits = held * 64 + (DIGITS[letter] or 0), bits + 6
        if bits >= 8 then
            bits = bits - 8
            bytes[#bytes + 1], held = string.char(math.floor(held / 2 ^ bits)), held % 2 ^ bits
        end
    end
    return table.concat(bytes)
end

local pixels, temporary = {}, {} -- by size and face: a file's name, or false until there is one

local function temporary_name()
    local name = os.tmpname()
    if name:sub(1, 1) == "\\" then name = (os.getenv("TEMP") or ".") .. name end -- as Windows gives it
    temporary[#temporary + 1] = name
    return name
end

local function face_pixels(face, side_px, on_ready)
    local id = side_px .. face
    if pixels[id] ~= nil then return pixels[id] end
    pixels[id] = false
    local jpeg, raw, made = temporary_name(), temporary_name(), pixels
    local file = io.open(jpeg, "wb")
    if not file then return false end
    file:write(from_base64(face))
    file:close()
    local args = {
        "mpv", "--no-config", "--load-scripts=no", "--ytdl=no", "--really-quiet", "--demuxer-lavf-format=mjpeg",
        string.format("--vf=scale=%d:%d,format=bgra", side_px, side_px),
        "--of=rawvideo", "--ovc=rawvideo", "--frames=1", "--o=" .. raw, "--", jpeg,
    }
    mp.command_native_async({ name = "subprocess", args = args }, function()
        local info = utils.file_info(raw)
        if info and info.size == 4 * side_px * side_px then
            made[id] = raw
            on_ready()
        end
    end)
    return false
end

local function forget_faces()
    for _, name in ipairs(temporary) do os.remove(name) end
    pixels, temporary = {}, {}
end

-- The panel

local overlay = mp.create_osd_overlay("ass-events")
local panel = nil -- while it shows: its side, page and rows, and whether a pause or the key opened it
local left = MARGIN

-- A word joiner after a backslash keeps it from starting a code.
local function as_text(text)
    return (text:gsub("\\", "\\\226\129\160"):gsub("[{}]", "\\%0"))
end

local function text_at(x, y, size, colour, text, anchor)
    local style = "{\\an%d\\pos(%d,%d)\\fs%d\\1c&H%s&\\bord0\\shad0\\q2\\clip(%d,0,%d,%d)}"
    return style:format(anchor or 7, x, y, size, colour, left, left + WIDTH - PAD, HEIGHT) .. as_text(text)
end

-- Drawn the other way round, a rectangle is a hole in the one around it.
local function rectangle(x, y, width, height, is_hole)
    local turn_x, turn_y = is_hole and x or x + width, is_hole and y + height or y
    local last_x, last_y = is_hole and x + width or x, is_hole and y or y + height
    return ("m %d %d l %d %d %d %d %d %d "):format(x, y, turn_x, turn_y, x + width, y + height, last_x, last_y)
end

local function filled(shapes, colour, alpha)
    return ("{\\an7\\pos(0,0)\\1c&H%s&\\1a&H%s&\\bord0\\shad0\\p1}%s{\\p0}"):format(colour, alpha, shapes)
end

local function fitted(text, size)
    local letters = {}
    for letter in text:gmatch("[^\128-\191][\128-\191]*") do letters[#letters + 1] = letter end
    local room = 2.05 * (WIDTH - FACE - 5 * PAD) -- in letters times their size
    size = math.max(15, math.min(size, math.floor(room / math.max(1, #letters))))
    local most = math.floor(room / size)
    return #letters > most and table.concat(letters, "", 1, most - 1) .. "…" or text, size
end

local function log_rows()
    local words = {}
    for slot, row in ipairs(panel.rows) do words[slot] = { row.heading, row.name, row.detail } end
    mp.msg.verbose("Showing " .. utils.format_json(words))
end

-- `faces` has, for some rows, a file of pixels and where it goes.
local function place_faces(faces, side_px)
    for slot = 1, ROWS_A_PAGE do
        local face, id = faces[slot], FIRST_OVERLAY + slot
        local placed = face and table.concat({ face.file, face.x_px, face.y_px }, " ")
        if face and placed ~= panel.placed[slot] then
            mp.commandv("overlay-add", id, face.x_px, face.y_px, face.file, 0, "bgra", side_px, side_px, 4 * side_px)
        elseif not face and panel.placed[slot] then
            mp.commandv("overlay-remove", id)
        end
        panel.placed[slot] = placed
    end
end

local function row_text(row, slot, y)
    local name, name_size = fitted(row.name, 25)
    local detail, detail_size = fitted(row.detail, 19)
    local x = left + 2 * PAD + FACE
    return table.concat({
        text_at(x, y + (detail == "" and 26 or 15), name_size, row.is_sure and WHITE or AMBER, name, 4),
        text_at(x, y + 39, detail_size, SOFT, detail, 4),
        text_at(left + WIDTH - PAD - 2, y + FACE / 2, 19, SOFT, row.person and tostring(slot) or "", 6),
    }, "\n")
end

local function last_line(y, has_rows, has_pages)
    if panel.notice and panel.notice.shot == shot_at(now_s()) then
        return text_at(left + PAD, y, 19, AMBER, panel.notice.text)
    end
    local keys = (has_rows and "Number: next scene · " or "") .. (has_pages and "Tab: more · " or "") .. "a: close"
    return text_at(left + PAD, y, 16, SOFT, keys)
end

local function draw()
    local width_px, height_px = mp.get_osd_size()
    if not panel or not height_px or height_px == 0 then return end
    local function px(units) return math.floor(units * height_px / HEIGHT + 0.5) end
    local width = math.floor(width_px * HEIGHT / height_px + 0.5)
    left = panel.side == "right" and math.max(MARGIN, width - WIDTH - MARGIN) or MARGIN
    local rows, side_px = rows_at(now_s()), math.max(2, px(FACE))
    local pages = math.max(1, math.ceil(#rows / ROWS_A_PAGE))
    local first = panel.page % pages * ROWS_A_PAGE
    local lines, faces, holes, y, heading = {}, {}, "", MARGIN + PAD, nil
    if not rows.has_shot then
        lines[1], y = text_at(left + PAD, y, 20, WHITE, "No face was found in this shot"), y + HEADING + 4
    end
    panel.rows = {}
    for slot = 1, math.min(ROWS_A_PAGE, #rows - first) do
        local row = rows[first + slot]
        if row.heading ~= heading then
            lines[#lines + 1] = text_at(left + PAD, y, 17, SOFT, row.heading)
            heading, y = row.heading, y + HEADING
        end
        local file = row.person and row.person.face ~= "" and face_pixels(row.person.face, side_px, draw)
        if file then -- nothing may lie under it: mpv's software output adds the two together
            faces[slot] = { file = file, x_px = px(left + PAD), y_px = px(y) }
            holes = holes .. rectangle(left + PAD, y, FACE, FACE, true)
        else
            lines[#lines + 1] = filled(rectangle(left + PAD, y, FACE, FACE), "484848", "00")
            lines[#lines + 1] = text_at(left + PAD + FACE / 2, y + FACE / 2, 30, SOFT, row.is_sure and "" or "?", 5)
        end
        panel.rows[slot], lines[#lines + 1], y = row, row_text(row, slot, y), y + ROW
    end
    lines[#lines + 1] = last_line(y, #rows > 0, pages > 1)
    table.insert(lines, 1, filled(rectangle(left, MARGIN, WIDTH, y + HEADING - MARGIN) .. holes, "101010", "38"))
    local data = table.concat(lines, "\n")
    if data ~= overlay.data or width ~= overlay.res_x then
        overlay.res_x, overlay.res_y, overlay.data = width, HEIGHT, data
        overlay:update()
        log_rows()
    end
    place_faces(faces, side_px)
end

-- Keys

-- When their face first shows in their next scene, or the one before. Failing that, in another shot of this one.
local function entrance(place, step)
    local shots, now, index = film.guide.shots, shot_at(now_s())
    local nearest_s, scene, start_s
    for other = index + step, step > 0 and #shots or 1, step do
        local shot = shots[other]
        if scene and (step > 0 or shot.scene ~= scene) then break end
        for _, face in ipairs(shot.faces) do
            if face.person == place and shot.scene == now.scene then
                nearest_s = nearest_s or face.spans[1][1]
            elseif face.person == place then
                scene, start_s = shot.scene, face.spans[1][1]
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
