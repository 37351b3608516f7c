//! The measures that take an argument, against plain definitions on the graph.
