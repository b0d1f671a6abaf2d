-- Adds framefill's video track to each file that mpv opens, and a key that switches between it and the original.

local utils = require "mp.utils"

local server, folder = os.getenv("FRAMEFILL_SERVER"), os.getenv("FRAMEFILL_FOLDER")
local loads, filter = 0, ""
local ours, original

local function video_tracks()
    local tracks = {}
    for _, track in ipairs(mp.get_property_native("track-list")) do
        if track.type == "video" and not track.image then
            tracks[#tracks + 1] = track
        end
    end
    return tracks
end

-- Y4M has no colour tags, so a filter supplies them while our track is shown.
local is_tagged = false
local function tag_colours(wanted)
    wanted = wanted and filter ~= ""
    if wanted and not is_tagged then
        mp.commandv("no-osd", "vf", "pre", "@framefill:" .. filter)
    elseif is_tagged and not wanted then
        mp.commandv("no-osd", "vf", "remove", "@framefill")
    end
    is_tagged = wanted
end

local function show(id)
    tag_colours(id == ours)
    mp.set_property_number("file-local-options/vid", id)
end

-- Not on_unload: a change of filters makes mpv seek, and mpv 0.35 aborts if it must seek in a file that has ended.
mp.add_hook("on_load", 50, function()
    tag_colours(false)
    ours, original = nil, nil
end)

-- Adds the track for the open file, and returns what the server says of it. `Tracks` in mpv.py is the other side.
local function add_track(path)
    loads = loads + 1
    local stem = utils.join_path(folder, tostring(loads))
    local request = assert(io.open(stem .. ".name", "wb"))
    request:write(path)
    request:close()
    -- Demuxers differ on where a file's clock starts, so the server is told what this one found.
    local zero = mp.get_property_bool("rebase-start-time") and mp.get_property_number("demuxer-start-time") or 0
    if mp.commandv("video-add", string.format("%s/%d/%.0f.y4m", server, loads, zero * 1e6), "auto", "framefill") then
        local reply = assert(io.open(stem .. ".json", "rb"))
        local details = utils.parse_json(reply:read("*a"))
        reply:close()
        return details
    end
end

mp.add_hook("on_preloaded", 50, function()
    local path, before = mp.get_property("path"), video_tracks()
    if path == "-" or #before == 0 then
        return
    end
    local details = add_track(path)
    if not details then
        mp.osd_message("framefill cannot smooth this file", 5)
        return
    end
    local after = video_tracks()
    ours, original, filter = after[#after].id, before[1].id, details.colours
    for _, track in ipairs(before) do
        if track["ff-index"] == details.original then
            original = track.id
        end
    end
    for _, name in ipairs({ "start", "end" }) do
        if details[name] then
            mp.set_property("file-local-options/" .. name, details[name])
        end
    end
    show(ours)
end)

mp.observe_property("vid", "native", function()
    tag_colours(ours ~= nil and mp.get_property_native("vid") == ours)
end)

mp.add_key_binding("_", "switch", function()
    if ours and original then
        local is_ours = mp.get_property_native("vid") == ours
        show(is_ours and original or ours)
        mp.osd_message(is_ours and "Original" or "framefill")
    end
end)
