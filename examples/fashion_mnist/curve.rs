//! The loss curve, as SVG.

use plotters::prelude::*;
use std::error::Error;
use std::path::Path;

/// How many steps the smooth line averages.
const WINDOW: usize = 25;

/// `losses` has the epoch and the loss of each step.
pub fn draw(path: &Path, losses: &[(f32, f32)]) -> Result<(), Box<dyn Error>> {
    let [(first, _), .., (last, _)] = *losses else { return Ok(()) };
    let top = losses.iter().fold(0.1, |top: f32, step| top.max(step.1));
    let page = SVGBackend::new(path, (720, 420)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(52)
        .build_cartesian_2d(first..last, 0.0..top)?;
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0)
        .label_style(("sans-serif", 15))
        .x_desc("epoch")
        .y_desc("training loss")
        .draw()?;
    let colour = RGBColor(31, 100, 170);
    chart.draw_series(LineSeries::new(losses.iter().copied(), colour.mix(0.25)))?;
    let mean = |run: &[(f32, f32)]| {
        (run[WINDOW / 2].0, run.iter().map(|it| it.1).sum::<f32>() / WINDOW as f32)
    };
    chart.draw_series(LineSeries::new(losses.windows(WINDOW).map(mean), colour.stroke_width(2)))?;
    Ok(page.present()?)
}
