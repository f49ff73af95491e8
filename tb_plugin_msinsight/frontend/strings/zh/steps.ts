import type * as en from "../en";

export const steps: typeof en.steps = {
  title: "迭代耗时",
  loading: "正在读取性能数据…",
  none:
    "所选作业都没有记录迭代耗时。SummaryCollector 和 watch 会记录它；" +
    "日志目录中 MindSpore、PyTorch 和昇腾 Profiler 的输出也能读取。",
  job: "任务",
  jobLabel: ({ name, format, age }) => `${name} · ${format}${age ? ` · 比最新的早 ${age} 次` : ""}`,
  rank: "卡号",
  view: "视图",
  chosenStep: (step) => `第 ${step} 步`,
  allSteps: "显示所有步",
};
