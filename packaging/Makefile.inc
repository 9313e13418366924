## Man pages, completion and packages.
