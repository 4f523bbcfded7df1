std = "lua54"
max_line_length = 120
self = false
files["lua/meta"] = { unused_args = false, ignore = { "241" } }
