//! Stand-ins for the push services, as strict as the real ones.
