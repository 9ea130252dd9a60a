// Cleans up when a signal ends the process.
#pragma once

// `clean_up` runs in a handler, on any thread; then the process dies by that signal.
// A file size limit no longer kills: the write fails instead.
void signals_catch(void (*clean_up)(void));

// Between these, `clean_up` does not run, and no other thread is between them. Keep it brief.
void signals_hold(void);
void signals_release(void);
