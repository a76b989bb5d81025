//! The test bench's vectors: one iteration on a small reservoir model, as the interpreter runs it.

use std::any::Any;
use std::ops::{ControlFlow, Range};

use ilufab::backend::Backend;
use ilufab::generate::Reservoir;
use ilufab::hardware::{Accelerator, Interpreted, Transport, Watch};
use ilufab::krylov::Stop;
use ilufab::{BackendKind, Config, Options, Result};
use ilufab_hdl::verilog::Launch;

const GRID: [usize; 3] = [3, 3, 2];
const ONE_ITERATION: Stop = Stop {
    residual: 0.0,
    half_steps: 2,
};

pub fn record(config: &Config) -> Result<Launch> {
    let mut model = Reservoir::new(GRID);
    model.block_size = config.block;
    let (matrix, b) = model.system()?;
    let mut options = Options::new(BackendKind::Sim);
    options.config = *config;
    let recorder = Box::new(Recorder {
        kernel: Interpreted::new(config),
        latest: Launch::default(),
    });
    let mut solver = Accelerator::new(matrix.pattern().clone(), config.block, &options, recorder)?;
    solver.update(matrix.values())?;
    let mut x = vec![0.0; b.len()];
    solver.iterate(&b, &mut x, ONE_ITERATION, &mut |_, _| {
        ControlFlow::Continue(())
    })?;
    let recorder = (solver.transport() as &dyn Any).downcast_ref::<Recorder>();
    Ok(recorder.expect("it was put there").latest.clone())
}

/// Keeps the latest launch, and expects every word that it changed and the host then fetched.
///
/// That leaves out cycle counts and the padding of bursts, which the interpreter does not write.
struct Recorder {
    kernel: Interpreted,
    latest: Launch,
}

impl Transport for Recorder {
    fn allocate(&mut self, words: &[usize]) -> Result<()> {
        self.kernel.allocate(words)
    }

    fn host(&mut self) -> Vec<&mut [u64]> {
        self.kernel.host()
    }

    fn upload(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        self.kernel.upload(parts)
    }

    fn download(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        self.kernel.download(parts)?;
        let (
            Launch {
                buffers, expected, ..
            },
            now,
        ) = (&mut self.latest, self.kernel.host());
        for (buffer, words) in parts.iter().cloned() {
            let changed = words.filter(|&word| now[buffer][word] != buffers[buffer][word]);
            expected.extend(changed.map(|word| (buffer, word, now[buffer][word])));
        }
        Ok(())
    }

    fn launch(&mut self, program_words: usize, watch: &mut Watch) -> Result<ControlFlow<()>> {
        self.latest = Launch {
            buffers: self.host().iter().map(|buffer| buffer.to_vec()).collect(),
            program_words,
            expected: vec![],
        };
        self.kernel.launch(program_words, watch)
    }

    fn describe(&self) -> String {
        self.kernel.describe()
    }
}
