//! Every choice of path, and every threshold behind one. A plan is made before its work begins.
