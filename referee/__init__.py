"""The referee behind the `pitspit` command. Nothing in this package is a public interface."""
