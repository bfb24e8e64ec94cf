"""The `doctor` command's checks of an installation. They call no hosted model and fix nothing."""
