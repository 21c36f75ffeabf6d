"""The record of an event, its standings and its proof."""
