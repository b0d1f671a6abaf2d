-- Adds framefill's video track to each file that mpv opens, and a key that switches between it and the original.

local server = os.getenv("FRAMEFILL_SERVER")
local ours, original

local function video_tracks()
    local tracks = {}
    for _, track in ipairs(mp.get_property_native("track-list")) do
        if track.type == "video" and not track.albumart then
            tracks[#tracks + 1] = track
        end
    end
    return tracks
end

-- Y4M has no colour tags, so a filter supplies them while our track is shown.
local is_tagged = false
local function tag_colours(wanted)
    local filter = mp.get_opt("framefill-colours") or ""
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

mp.add_hook("on_preloaded", 50, function()
    local number = mp.get_opt("framefill-track")
    if not number then
        return -- The user has added this file to the playlist.
    end
    -- Demuxers differ on where a file's clock starts, so the server is told what this one found.
    local zero = mp.get_property_bool("rebase-start-time") and mp.get_property_number("demuxer-start-time") or 0
    local url = string.format("%s/%s/%.0f.y4m", server, number, zero * 1e6)
    local before = video_tracks()
    if mp.commandv("video-add", url, "auto", "framefill") then
        local after = video_tracks()
        ours, original = after[#after].id, before[1] and before[1].id
        for _, track in ipairs(before) do
            if track["ff-index"] == tonumber(mp.get_opt("framefill-original")) then
                original = track.id
            end
        end
        show(ours)
    end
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
