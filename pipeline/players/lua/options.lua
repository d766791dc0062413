-- Who is that? On a pause, or the a key, this lists the people in the shot and in the scene.
-- 1 to 8 go to that person's next scene, and with Ctrl to the one before; n and N do so again for the same person.
--
-- In script-opts/scene-actors.conf:  on_pause=no  results=/one/more/folder/of/results
-- In input.conf, for another key:    F1 script-message scene-actors-toggle

local utils = require "mp.utils"
local options = { on_pause = true, results = "" }
require("mp.options").read_options(options, "scene-actors")

local FOLDERS = { --[[FOLDERS]] }
local FORMAT_VERSION = 2
local SLACK_S = 0.005 -- stored times are rounded to milliseconds
local LONGEST_GOP_S = 12
local SAME_LENGTH_S = 1
local HEIGHT = 720 -- the units of all that is drawn
local MARGIN, WIDTH, PAD, ROW, FACE, HEADING = 14, 330, 10, 58, 52, 24
local ROWS_A_PAGE = 8 -- which ends above the subtitles
local FIRST_OVERLAY = 21 -- ids are shared with other scripts
local WHITE, SOFT, AMBER = "FFFFFF", "C8C8C8", "54B4FF" -- blue, green, red
