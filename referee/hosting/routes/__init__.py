"""The face behind `pitspit serve`."""
