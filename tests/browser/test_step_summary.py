"""From the verdict to a step, a rank, the wait for data and memory."""

from playwright.sync_api import expect

from tests.support.timed_jobs import STALL, write_memory, write_ranks


def test_summary_ranks_pipeline_and_memory(open_tab, tmp_path):
    write_ranks(tmp_path / "ddp")
    write_memory(tmp_path / "gpu")
    tab = open_tab(tmp_path, "tab=steps&job=steps:ddp")
    frame, mouse = tab.frame, tab.page.mouse
    figures, readout = frame.locator(".time-figures"), frame.get_by_role("tooltip")
    expect(frame.get_by_role("region", name="Verdict")).to_contain_text("would save")
    expect(figures).to_contain_text("Median step20 ms")
    expect(frame.locator(".time-legend")).to_contain_text("Warm-upOutlier")

    bars = frame.get_by_role("application", name="Time of each step")
    box = bars.bounding_box()
    left, width, y = box["x"], box["width"], box["y"] + 50
    mouse.click(left + width * (STALL + 1) / 1000, y)
    tab.expect_state(f"step={STALL}")
    mouse.move(left + width * 0.5005, y)
    mouse.down()
    mouse.move(left + width * 0.52, y, steps=2)
    mouse.up()
    expect(frame.locator(".time-hint")).not_to_contain_text("mean of")
    expect(frame.locator(".steps-chosen")).to_have_text(f"Step {STALL}")
    for key in ("Home", "ArrowRight", "Enter"):
        bars.press(key)
    expect(readout).to_contain_text("Step 50220 ms")
    tab.expect_state("step=502")

    frame.get_by_role("radio", name="Ranks").check()
    table = frame.get_by_role("grid", name="Step 502 on each rank")
    for _ in range(2):
        table.get_by_role("button", name="Data wait").click()
    expect(table.get_by_role("row").nth(1)).to_contain_text("1 Straggler")
    heat = frame.get_by_role("application", name="Ranks and steps")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        heat.press(key)
    expect(readout).to_have_text("Rank 1 · Step 19 ms")
    tab.expect_state("rank=1")

    frame.get_by_role("radio", name="Input pipeline").check()
    expect(figures).to_contain_text("Wait for data in step 19 ms")

    tab.open("tab=steps&job=kineto:gpu&stepsView=memory")
    expect(figures).to_contain_text("906 MiB 95% of capacity")
    expect(frame.get_by_role("grid", name="Largest users")).to_contain_text("aten::mm")
