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
