#pragma once

// Runs the command line in a fresh Lua state and returns the exit status.
int runtime_main(char **argv);
