//! Forests packed into words, a hash map of them, and the BFS that the queue and the network share.

pub mod bfs;
pub mod map;
pub mod packing;
