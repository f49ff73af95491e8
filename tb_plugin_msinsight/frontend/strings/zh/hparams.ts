import type * as en from "../en";

export const hparams: typeof en.hparams = {
  title: "超参数",
  loading: "正在读取超参数…",
  none:
    "没有作业包含超参数。请用 SummaryCollector、watch 或 add_hparams 记录，" +
    "或在每个作业目录中放入 config.yaml 或 config.json。",
  missing: "–",
  view: "视图",
  target: "优化目标",
  goal: "方向",
  goals: { min: "越小越好", max: "越大越好" },
  summary: "曲线取值",
  summaries: { last: "最终值", best: "最优值", mean: "末尾均值" },
  lastCount: "取值个数",
  remove: (metric) => `移除 ${metric}`,
  best: (run, value) => `最优：${run}（${value}）`,
  noBest: "已完成的作业都没有此指标",
  notes: {
    title: "备注",
    star: (run) => `收藏 ${run}`,
    edit: (run) => `${run} 的备注`,
    add: "添加备注",
    text: "备注",
    tags: "标签，以逗号分隔",
    save: "保存",
    cancel: "关闭",
    merged: "这条备注刚被他人修改过，两个版本均已保存。",
  },
  statuses: { ok: "", diverged: "已发散", unfinished: "未完成" },
};
