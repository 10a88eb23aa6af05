//! Uploads, browsing, commands, quota, suggestions and ports.
