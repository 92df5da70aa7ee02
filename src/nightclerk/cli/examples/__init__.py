"""The example application, for `demo` and `init`."""
