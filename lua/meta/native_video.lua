---@meta

---Reads RGBA pictures in the PAM format from a pipe, on a thread of its own.
---@class kiln.native.picture_queue
---@field create fun(): userdata?, string?
---@field inlet fun(queue: userdata): string  The path by which a new child process opens the pipe.
---@field close_inlet fun(queue: userdata)  Call once that process has started.
---@field status fun(queue: userdata): integer, boolean, string?  How many wait, whether it has ended, and any failure.
---@field front_size fun(queue: userdata): integer, integer  Of the oldest picture.
---@field pop fun(queue: userdata, pixels: kiln.HostArray?)  Removes that, and copies it if asked.
