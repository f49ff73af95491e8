import re

from playwright.sync_api import expect

from tests.support.timelines import write_gpu_trace


def test_zoom_search_follow_a_launch_and_download(open_tab, tmp_path):
    write_gpu_trace(tmp_path)
    tab = open_tab(tmp_path, "tab=steps&stepsView=timeline&step=1")
    frame = tab.frame
    canvas, in_view = frame.locator(".timeline canvas"), frame.locator(".timeline-corner")
    details = frame.get_by_role("region", name="Chosen event")
    expect(in_view).to_have_text("10.4 ms in view")
    expect(frame.locator(".timeline-tracks")).to_have_attribute("aria-busy", "false")
    canvas.click(position={"x": 500, "y": 96})
    expect(details.get_by_role("heading")).to_have_text("<b>编码</b>")
    canvas.press("ArrowDown")
    expect(details.get_by_role("heading")).to_have_text("aten::mm")
    canvas.press("f")
    expect(in_view).to_have_text("1.2 ms in view")
    tab.page.mouse.wheel(0, -175)
    expect(in_view).not_to_have_text("1.2 ms in view")
    expect(tab.page).to_have_url(re.compile(r"timelineWindow=10\d{3}[.\d]*,11\d{3}"))

    frame.get_by_role("button", name="GPU 0").click()
    frame.get_by_role("searchbox", name="Search events").fill("gemm")
    frame.get_by_role("button", name="Next match").click()
    expect(frame.locator(".timeline-count")).to_have_text("4 of 12")
    expect(frame.get_by_role("button", name="GPU 0")).to_have_attribute("aria-expanded", "true")
    details.get_by_role("button", name="cudaLaunchKernel").click()
    expect(details.get_by_role("heading")).to_have_text("cudaLaunchKernel")
    with tab.page.expect_download() as download:
        frame.get_by_role("button", name="Download step 1").click()
    assert download.value.suggested_filename.endswith("step1.pt.trace.json")


def test_in_chinese_a_device_comes_before_deep_call_stacks(open_tab, tmp_path):
    write_gpu_trace(tmp_path, python_frames=60)
    frame = open_tab(tmp_path, "tab=steps&stepsView=timeline&lang=zh").frame
    expect(frame.get_by_role("option", name="PyTorch 或 Insight 性能数据")).to_be_attached()
    expect(frame.get_by_text("流 7", exact=True)).to_be_in_viewport()
    expect(frame.get_by_text("线程 1", exact=True)).to_be_in_viewport()
