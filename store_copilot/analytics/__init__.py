"""The shop's figures. Tools, routes and pages all read them here, so they always agree."""
