//! DXIR.
