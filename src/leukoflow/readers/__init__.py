"""Opens files as users have them. Anything that cannot be read for certain is an `InputError`."""
