import type * as en from "../en";

export const report: typeof en.report = {
  made: (runs, time, version) => `${runs} 个作业 · 由 Insight ${version} 生成于 ${time}`,
  contents: "目录",
  noFindings: "未发现需要关注的问题。",
  curves: "曲线",
  reducedHint: "所有峰值和谷值均已保留，诊断附近的步绘制得更精细。",
  someRuns: (shown, all) => `${all} 个作业中的 ${shown} 个`,
  someRunsHint: "优先显示有诊断的作业，其次是最新的作业。",
  last: (metric) => `${metric}（最终值）`,
  shared: "所有作业均相同",
  rank: (rank, ranks) => `${rank} 号卡（共 ${ranks} 卡）`,
  leftOut: "未包含的内容",
  neverHeld:
    "直方图、图像、张量、文本、计算图、时间线、Dump 数据和损失地形图仅在 Insight 页签中显示。" +
    "较长的曲线以轮廓绘制，保留所有峰值和谷值。",
  masked: "疑似密码、令牌或密钥的内容已遮盖，绝对路径只保留最后一部分。",
};
