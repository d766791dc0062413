-- Find the guide to the film that is playing.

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
    if path ~= film.path then film.path, film.key = path, film_key(path) end
    if not film.key then return nil, "Only a film that is a file can be looked up." end
    local why = "No result for this film. Run: scene-actors process FILM"
    for _, place in ipairs(places_to_look(path, film.key)) do
        local text = content_of(utils.join_path(place, "player.json"))
        local guide = text and (text == film.text and film.guide or utils.parse_json(text))
        if type(guide) == "table" and guide.key == film.key then
            if type(guide.format_version) == "number" and guide.format_version <= FORMAT_VERSION then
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
