//! Arguments, configuration and client commands of gothalo.
