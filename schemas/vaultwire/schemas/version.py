"""The release number. It is a constant because reading package metadata slows every command."""

VERSION = "0.3.0"
