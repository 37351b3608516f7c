//! Tables of any expressions, on the forests that are asked for.
