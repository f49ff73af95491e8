import type * as en from "../en";
import { count } from "./count";

export const stepOperators: typeof en.stepOperators = {
  title: "算子",
  side: "运行位置",
  sides: { device: "设备核函数", host: "主机算子" },
  groupBy: "分组依据",
  groupings: { type: "类型", name: "名称", shape: "形状", module: "模块" },
  search: "搜索",
  csv: "下载 CSV",
  pages: "算子分页",
  columns: {
    shapes: "输入形状",
    core: "计算核",
    calls: "调用次数",
    total_us: "总耗时",
    self_us: "自身耗时",
    mean_us: "平均耗时",
    longest_us: "最长耗时",
    share: "自身耗时占比",
  },
  noModule: "（不属于任何模块）",
  noMatch: "没有匹配的算子。",
  noShapes: "此性能数据不含形状。请设置 record_shapes=True，或在昇腾上以 Level1 采集。",
  noModules: "此性能数据不含模块名。Insight 自带的 Profiler 会记录模块名。",
  moduleTotals: "模块的总耗时包含路径以它开头的各个子模块。",
  covers: (time, steps, meanStep) =>
    `${meanStep ? "平均每步" : steps ? `${count(steps)} 步共` : "整个采集期间共"} ${time}`,
};

export const stepFlame: typeof en.stepFlame = {
  title: "火焰图",
  all: "全部",
  path: "当前层级",
  empty: "性能数据中没有这一步的算子。",
  keys: "单击或按 Enter 放大，Esc 缩小，方向键移动。",
  kinds: {
    root: "全部",
    module: "模块",
    span: "区段",
    loader: "数据加载器",
    operator: "算子",
    kernel: "核函数",
  },
  matched: (time, share) => `匹配项：${time}（${share}）`,
  figures: (total, share, self, calls) =>
    `${total}（${share}）· 自身 ${self}${calls ? ` · ${count(calls, "次调用")}` : ""}`,
};

export const stepCompare: typeof en.stepCompare = {
  title: "对比",
  baseline: "基线",
  baselineRank: "基线卡号",
  allRanks: "所有卡的均值",
  meanOfJob: "使用此任务各卡的均值",
  alone:
    "没有可供对比的数据。请将另一个作业的性能数据采集到此日志目录，" +
    "或在摘要中选择一步，与典型的一步对比。",
  same: "两侧相同。请另选基线，或在摘要中选择一步。",
  parts: "单步耗时及其构成",
  operators: (perStep) => (perStep ? "算子每步的自身耗时" : "算子在各次采集中的自身耗时"),
  columns: {
    name: "名称",
    before_us: "基线",
    after_us: "当前",
    change_us: "变化量",
    ratio: "相对变化",
    calls: "调用次数",
  },
  slowerOrFaster: "更快 · 更慢",
  statuses: { new: "新增", vanished: "消失" },
};
