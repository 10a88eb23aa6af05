//! A test bridge, a phone and a replay agent for gothalo's tests.
