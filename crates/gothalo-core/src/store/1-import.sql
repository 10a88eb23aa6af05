-- The files of the Go bridge that have been taken in, and so are not read again.
CREATE TABLE imports (file TEXT PRIMARY KEY) STRICT;
