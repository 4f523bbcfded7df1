-- The system's dkjson, loaded as Kiln's own code: an interruption lets that finish, so Ctrl-C
-- cannot cut a report or a save short.
local files = require "kiln.core.files"

local path = assert(package.searchpath("dkjson", package.path))
return assert(load(assert(files.read(path, files.MAX_SOURCE_BYTES)), "=[kiln] dkjson", "t", _G))()
