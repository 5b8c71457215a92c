//! Network files, sweeps and the viewer's page, through the library.

mod failovers;
mod files;
mod plots;
mod sweeps;
