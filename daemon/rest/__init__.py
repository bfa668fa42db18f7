"""An idle daemon starts anew as a small watcher, as Python cannot unload what it has loaded."""
