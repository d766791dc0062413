-- Look a moment up in the guide. The Kodi add-on does the same.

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

local function is_during(spans, time_s)
    for _, span in ipairs(spans or {}) do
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
        if is_during(face.spans, time_s) and face.person > 0 then
            add(face, "In this shot")
        elseif is_during(face.faceless, time_s) then
            add(face, "In this shot", "no face visible")
        elseif is_during(face.spans, time_s) then
            if not strays_row then add(face, "In this shot") end
            strays, strays_row = strays + 1, strays_row or rows[#rows]
            strays_row.detail = strays > 1 and strays .. " faces" or ""
        end
    end
    for _, face in ipairs(shot.faces) do
        if face.person > 0 and not listed[face.person] then
            add(face, "In this shot", time_s < (face.spans[1] or face.faceless[1])[1] and "later" or "earlier")
        end
    end
    rows.has_shot = #rows > 0
    for _, face in ipairs(film.guide.scenes[shot.scene]) do
        if not listed[face.person] then add(face, "Elsewhere in this scene") end
    end
    return rows
end
