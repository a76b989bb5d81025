//! Block-sparse solves on FPGA, GPU and CPU.
