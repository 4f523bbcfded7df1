-- The commands for choosers.lua. The gallery has their keys and buttons too, as it shows before
-- there is a session.
return {
   { name = "new", text = "New", title = "Start a new sketch", key = "ctrl+t" },
   { name = "open", text = "Open", title = "Open a sketch", key = "ctrl+shift+o" },
   { name = "recent", text = "Recent", title = "Open a recent sketch", key = "ctrl+shift+t" },
}
