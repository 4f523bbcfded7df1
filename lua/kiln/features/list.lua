-- The features of the window, one a line; kiln/app/features.lua gives their interface. Their hooks
-- are called in this order, and an earlier one's `wrap_run` encloses a later one's.
return {
   "kiln.features.recovery.window",
   "kiln.features.settings.window",
   "kiln.features.controls.window",
   "kiln.features.presets.window",
   "kiln.features.plot.window",
   "kiln.features.timeline.window",
   "kiln.features.watch.window",
   "kiln.features.debugger.window",
   "kiln.features.line_profile.window",
   "kiln.features.verdict.window",
   "kiln.features.check.window",
   "kiln.features.inspector.window",
   "kiln.features.editor.window",
   "kiln.features.log.window",
   "kiln.features.console.window",
   "kiln.features.video.window",
   "kiln.features.movie.window",
   "kiln.features.gallery.window",
   "kiln.app.builtin",
}
