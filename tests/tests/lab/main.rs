//! Network files, sweeps and the viewer's page, through the library.

mod files;
mod plots;
mod sweeps;
