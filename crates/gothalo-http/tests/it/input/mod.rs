//! The card, answers and typing.
