"""The arithmetic: functions on arrays that know nothing of files or options."""
