//! The built-in protocols, and the answers that the recipes give.
