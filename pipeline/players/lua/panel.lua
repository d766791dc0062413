-- Draw the panel.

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
    -- Between two films, mpv has moved on before the script is told.
    if mp.get_property("path") ~= film.path or not mp.get_property_number("time-pos") then return end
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
