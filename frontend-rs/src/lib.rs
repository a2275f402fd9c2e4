//! The macros of DXIR.
